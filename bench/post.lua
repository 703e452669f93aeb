-- For wrk: submits the smallest of jobs.
-- luacheck: globals wrk
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = '{"language":"bash","code":"echo 42"}'

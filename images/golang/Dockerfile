FROM cee-base:latest
# Go's build cache must be writable, so the standard library is compiled into GOROOT instead,
# where it is only read. Each job starts with an empty cache of its own.
ENV GOCACHE=/tmp/go-build GODEBUG=installgoroot=all CGO_ENABLED=0 GOTOOLCHAIN=local GOPROXY=off
RUN printf 'path-exclude=/usr/share/go-*/%s\n' 'test/*' 'api/*' 'src/cmd/*/*' 'src/*/testdata/*' \
        'src/*_test.go' >/etc/dpkg/dpkg.cfg.d/go \
 && cee-install golang-go \
 && go install std \
 && go env GOVERSION | sed 's/^go//' >/etc/cee-version \
 && rm -rf "$GOCACHE" /root/.config
COPY limits.go /usr/lib/go/src/ceelimits/
RUN go install ceelimits \
 && rm -rf "$GOCACHE" /root/.config
ENV GOMAXPROCS=2
COPY compile-go /usr/local/bin/

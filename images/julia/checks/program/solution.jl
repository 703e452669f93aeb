include("text/label.jl")

depth(n) = n == 0 ? 0 : 1 + depth(n - 1)

mode = popfirst!(ARGS)
if mode == "echo"
    foreach(println ∘ label, eachline())
elseif mode == "devices"
    write("/dev/stdout", read("/dev/stdin"))
elseif mode == "args"
    foreach(println, ARGS)
elseif mode == "exit"
    print("0123456789\n"^20000)
    exit(3)
elseif mode == "raise"
    println("before")
    error("boom")
elseif mode == "hang"
    println("before")
    sleep(60)
elseif mode == "hog"
    kept = [ones(1 << 20) for _ in 1:1000]
elseif mode == "deep"
    println(depth(parse(Int, ARGS[1])))
else
    using Dates, LinearAlgebra, Printf, Random, Statistics
    @assert big(2)^99 > 0 && det([2.0 1; 1 1]) ≈ 1 && occursin(r"a+", "baa")
    path = tempname()
    write(path, "scratch")
    clock = readchomp(addenv(`date -d@0 +%R`, "TZ" => "Asia/Kolkata"))
    println(clock, " ", round(norm([1, 1]), digits=3), " ", read(path, String))
end

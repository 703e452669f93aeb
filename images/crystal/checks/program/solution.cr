require "./text/label"

def depth(n : Int32) : Int32
  n == 0 ? 0 : depth(n - 1) + 1
end

def usual
  time = Time.unix(0).in(Time::Location.load("Asia/Kolkata"))
  roots = Channel(Float64).new
  spawn { roots.send(Math.sqrt(2)) }
  file = File.tempfile(&.print("scratch"))
  puts "#{time.to_s("%R")} #{roots.receive.round(3)} #{File.read(file.path)}"
end

case ARGV.shift
when "echo"    then STDIN.each_line { |line| puts label(line) }
when "devices" then File.write("/dev/stdout", File.read("/dev/stdin"))
when "args"    then ARGV.each { |argument| puts argument }
when "exit"
  20_000.times { puts "0123456789" }
  exit 3
when "raise"
  puts "before"
  raise "boom"
when "hang"
  puts "before"
  sleep 60.seconds
when "hog"  then puts Array.new(1000) { "12345678" * (1 << 20) }.size
when "deep" then puts depth(ARGV[0].to_i)
else             usual
end

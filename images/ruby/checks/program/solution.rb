require_relative "text/label"

def depth(n) = n.zero? ? 0 : 1 + depth(n - 1)

case ARGV.shift
when "echo" then $stdin.each_line(chomp: true) { |line| puts label(line) }
when "devices" then File.write("/dev/stdout", File.read("/dev/stdin"))
when "args" then puts ARGV
when "exit"
  print "0123456789\n" * 20_000
  exit 3
when "raise"
  puts "before"
  raise "boom"
when "hang"
  puts "before"
  sleep 60
when "hog" then Array.new(1000) { "x" * (8 << 20) }
when "deep" then puts depth(ARGV[0].to_i)
when "usual"
  %w[bigdecimal csv date digest json matrix prime set tempfile yaml].each { |name| require name }
  ENV["TZ"] = "Asia/Kolkata"
  Tempfile.create do |file|
    File.write(file, "scratch")
    puts "#{Time.at(0).strftime("%R")} #{Thread.new { Math.sqrt(2) }.value.round(3)} #{file.read}"
  end
end

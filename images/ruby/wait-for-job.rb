# Where a Ruby that was started before its job waits: see docs/sandbox.md.
#
# Ruby opens the program before it loads any library, so the script `ruby` gave it a blank one. The
# job's takes its place here, before the parser reads on.
File.delete($0)
ObjectSpace.each_object(File).find { |file| !file.closed? && file.path == $0 }.then do |program|
  Process.kill("STOP", Process.pid)
  ARGV.concat(File.read("/tmp/.cee-wait").each_line("\0", chomp: true).map(&:freeze))
  File.delete("/tmp/.cee-wait")
  # Ruby has passed the point at which it takes options from a first line.
  first_line = File.open($0, "rb") { |file| file.gets(256) }
  exec("/usr/bin/ruby", $0, *ARGV) if first_line&.match?(/\A#!(?!.*ruby\s*$)/)
  program.reopen($0)
end

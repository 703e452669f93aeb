# Makes what a program has printed survive a time limit.
#
# Standard output is flushed by line; `sync = true` would cost a system call for every `print`. With
# CEE_LINE_BUFFERED=0 it keeps a pipe's buffer, which is flushed when SIGXCPU announces the limit.
if ENV["CEE_LINE_BUFFERED"] == "0"
  trap("XCPU") do
    STDOUT.flush
  ensure
    trap("XCPU", "SYSTEM_DEFAULT")
    Process.kill("XCPU", Process.pid)
  end
else
  # puts, print, printf, putc and << all call this. puts gives the line's end as a second argument.
  def STDOUT.write(first = "", second = (alone = true), *others)
    if alone
      text = first.to_s
      count = super(text)
      flush if !text.encoding.ascii_compatible? || text.include?("\n")
    else
      count = super
      flush
    end
    count
  end
end

load "#{__dir__}/wait-for-job.rb" if File.exist?("/tmp/.cee-wait")

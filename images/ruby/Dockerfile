FROM cee-base:latest
RUN cee-install ruby \
 && ruby -e 'puts RUBY_VERSION' >/etc/cee-version
COPY sync-output.rb /usr/local/lib/
# Ruby touches all of the process's stack as it starts, so languages.json keeps that one small.
# Ruby's own calls use this one.
ENV RUBYOPT=-r/usr/local/lib/sync-output.rb RUBY_THREAD_VM_STACK_SIZE=16777216

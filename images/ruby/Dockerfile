FROM cee-base:latest
RUN cee-install ruby \
 && ruby -e 'puts RUBY_VERSION' >/etc/cee-version
COPY stdout-buffering.rb wait-for-job.rb /usr/local/lib/
COPY ruby /usr/local/bin/
ENV RUBYOPT=-r/usr/local/lib/stdout-buffering.rb

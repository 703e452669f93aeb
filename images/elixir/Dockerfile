FROM cee-beam:latest
RUN cee-install elixir \
 && elixir --short-version >/etc/cee-version

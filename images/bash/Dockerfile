FROM cee-base:latest
RUN cee-install bc bsdextrautils gawk jq procps xxd \
 && bash -c 'echo "${BASH_VERSION%%(*}"' >/etc/cee-version

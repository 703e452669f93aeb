FROM cee-cc:latest
RUN cee-install nasm \
 && nasm -v | cut -d ' ' -f 3 >/etc/cee-version
COPY compile-nasm /usr/local/bin/

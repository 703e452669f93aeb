# What programs in any language take for granted: time zones, service names, file types, the
# commonest locale, and a TERM, so that `clear` is silent. images/build makes cee-debian.
FROM cee-debian:latest
COPY dpkg.cfg /etc/dpkg/dpkg.cfg.d/cee
COPY cee-install /usr/local/sbin/
RUN mkdir -p /usr/share/man/man1 /app \
 && cee-install locales media-types netbase tzdata tzdata-legacy \
 && localedef --no-archive -i en_US -f UTF-8 /tmp/en_US \
 && dpkg --purge locales libc-l10n \
 && mv /tmp/en_US /usr/lib/locale/en_US.utf8 \
 && sed -i '/^nobody:/s|/nonexistent|/tmp|' /etc/passwd
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    LANG=C.UTF-8 TZ=Etc/UTC NO_COLOR=1 TERM=dumb USER=nobody
WORKDIR /app

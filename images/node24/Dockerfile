FROM cee-javascript:latest AS wrapper

FROM cee-conda-node24:latest
COPY --from=wrapper /usr/local/ /usr/local/
RUN ln -s /opt/conda/bin/node /usr/bin/ \
 && node -p process.versions.node >/etc/cee-version

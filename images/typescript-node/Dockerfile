FROM cee-conda-typescript-node:latest AS compiler

# Debian's Node comes with the declarations of its modules.
FROM cee-javascript:latest AS types
RUN mkdir -p /types/@types \
 && cp -rL /usr/share/nodejs/@types/node /types/@types/ \
 && cp -rL /usr/share/nodejs/undici-types /types/

FROM cee-node24:latest
COPY --from=compiler /opt/conda/lib/node_modules/typescript /usr/local/lib/node_modules/typescript
COPY --from=types /types /usr/local/lib/node_modules
RUN ln -s /usr/local/lib/node_modules/typescript/bin/tsc /usr/local/bin/ \
 && node /usr/local/bin/tsc --version | cut -d ' ' -f 2 >/etc/cee-version
COPY compile-typescript run-typescript /usr/local/bin/

FROM cee-dotnet:latest
COPY compile-vb /usr/local/bin/

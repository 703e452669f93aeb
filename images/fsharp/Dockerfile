FROM cee-dotnet:latest
COPY compile-fsharp /usr/local/bin/

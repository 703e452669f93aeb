FROM cee-dotnet:latest
COPY ImplicitUsings.cs /opt/dotnet/
COPY compile-csharp /usr/local/bin/

FROM cee-waiting-compiler:latest AS waiting

FROM cee-dotnet:latest
COPY --from=waiting /waiting-compiler/ /usr/local/lib/
RUN dotnet /opt/dotnet/roslyn/csc.dll -nologo -noconfig -nostdlib @/opt/dotnet/references.rsp \
        -optimize -out:/opt/dotnet/roslyn/ServeMain.dll /usr/local/lib/ServeMain.cs
COPY ImplicitUsings.cs Rehearsal.cs /opt/dotnet/
COPY compile-csharp /usr/local/bin/

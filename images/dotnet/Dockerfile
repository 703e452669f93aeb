# .NET's runtime and its three compilers, without the rest of the SDK: nothing is ever restored.
FROM cee-conda-dotnet:latest AS sdk
RUN cd /opt/conda/lib/dotnet \
 && mv sdk/*/Roslyn/bincore roslyn \
 && mv sdk/*/FSharp fsharp \
 && mv packs/Microsoft.NETCore.App.Ref/*/ref/net* reference \
 && mv packs/Microsoft.NETCore.App.Ref/*/analyzers/dotnet/cs generators \
 && rm -r sdk packs \
 && sed -i 's/"System.GC.Server": true/"System.GC.Server": false/' */*.runtimeconfig.json

FROM cee-base:latest
# ICU has the cultures, and OpenSSL the cryptography.
RUN cee-install libicu76 libssl3t64
COPY --from=sdk /opt/conda/lib/dotnet /opt/dotnet
# Code that is never writable and executable at once is mapped from a huge file, which a limit on
# the size of files forbids. Diagnostics would leave a socket and pipes in /tmp.
ENV DOTNET_EnableWriteXorExecute=0 DOTNET_EnableDiagnostics=0 DOTNET_CLI_TELEMETRY_OPTOUT=1 \
    DOTNET_PROCESSOR_COUNT=2 DOTNET_gcConcurrent=0 DOTNET_TieredPGO=0
COPY solution.runtimeconfig.json /opt/dotnet/
RUN ls /opt/dotnet/shared/Microsoft.NETCore.App >/etc/cee-version \
 && printf -- '-r:%s\n' /opt/dotnet/reference/*.dll >/opt/dotnet/references.rsp
COPY dotnet run-dotnet /usr/local/bin/

# conda-packages says --no-deps, as ICU, which has the cultures, is Debian's.
FROM cee-conda-powershell:latest
# No telemetry, no look for updates, and no sockets or pipes for debuggers. Code that is never
# writable and executable at once is mapped from a huge file, which a limit on files' size forbids.
ENV POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off POWERSHELL_DIAGNOSTICS_OPTOUT=1 \
    DOTNET_EnableDiagnostics=0 DOTNET_EnableWriteXorExecute=0 DOTNET_PROCESSOR_COUNT=2 \
    DOTNET_gcConcurrent=0 DOTNET_TieredPGO=0
RUN cee-install libicu76 libssl3t64 \
 && ln -s /opt/conda/powershell/pwsh /usr/local/bin/ \
 && pwsh --version | cut -d ' ' -f 2 >/etc/cee-version
COPY run-powershell /usr/local/bin/

FROM cee-base:latest
RUN cee-install tcl tcllib tcl-thread \
 && echo 'puts [info patchlevel]' | tclsh >/etc/cee-version
COPY start.tcl /usr/local/lib/
RUN echo 'source /usr/local/lib/start.tcl' >>"$(echo 'puts $tcl_library' | tclsh)/init.tcl"

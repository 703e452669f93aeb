FROM cee-python:latest AS default
RUN cp "$(python3 -c 'import sitecustomize; print(sitecustomize.__file__)')" /sitecustomize.py

FROM cee-conda-python3.14:latest
# tkinter and turtle load it.
RUN cee-install libx11-6
COPY --from=default /sitecustomize.py /opt/conda/lib/python3.14/site-packages/
# The root is read-only, so a module without valid bytecode would be compiled by every run.
RUN ln -s /opt/conda/bin/python /opt/conda/bin/python3 /opt/conda/bin/python3.14 /usr/local/bin/ \
 && python3 -m compileall -q /opt/conda/lib/python3.14 \
 && python3 -c 'import platform; print(platform.python_version())' >/etc/cee-version
ENV PYTHONDONTWRITEBYTECODE=1

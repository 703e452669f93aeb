FROM cee-base:latest
# Debian keeps tkinter, turtle and dbm.gnu apart from the rest of the standard library.
RUN cee-install python3 python-is-python3 python3-gdbm python3-tk
COPY sitecustomize.py /tmp/
RUN python3 -c 'import platform; print(platform.python_version())' >/etc/cee-version \
 && site=$(python3 -c 'import sitecustomize; print(sitecustomize.__file__)') \
 && mv /tmp/sitecustomize.py "$site" \
 && python3 -m py_compile "$site"
ENV PYTHONDONTWRITEBYTECODE=1

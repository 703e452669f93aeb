FROM cee-base:latest
RUN cee-install pypy3 \
 && pypy3 -c 'import platform; print(platform.python_version())' >/etc/cee-version
COPY sitecustomize.py /tmp/
RUN site=$(pypy3 -c 'import os; print(os.path.dirname(os.__file__))')/sitecustomize.py \
 && mv /tmp/sitecustomize.py "$site" \
 && pypy3 -m py_compile "$site"
COPY run-pypy /usr/local/bin/
ENV PYTHONDONTWRITEBYTECODE=1

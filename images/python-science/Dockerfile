FROM cee-python:latest
# This OpenBLAS starts no threads, of which the other would have one for each of the host's cores.
# The libraries' own tests are left out. Debian's py3compile would miss them, so it is set aside.
RUN printf 'path-exclude=/usr/lib/python3/dist-packages/%s/tests/*\n' pandas 'scipy/*' 'sympy/*' \
        'sklearn/*' >/etc/dpkg/dpkg.cfg.d/python-science \
 && mv /usr/bin/py3compile /tmp/ \
 && cee-install libopenblas0-serial python3-numpy python3-pandas python3-scipy python3-sympy \
        python3-sklearn python3-matplotlib python3-pytest pylint \
 && mv /tmp/py3compile /usr/bin/ \
 && python3 -m compileall -q -j 4 /usr/lib/python3/dist-packages
COPY cee_figures.py pylintrc /tmp/
# matplotlib wants its list of fonts in a folder that it can write to, so every run would make the
# list anew. The edit has it look among its own data, where the import below leaves one.
RUN cd /usr/lib/python3/dist-packages \
 && mv /tmp/cee_figures.py . \
 && mv /tmp/pylintrc /etc/ \
 && sed -i 's/mpl.get_cachedir(), f"fontlist/mpl.get_data_path(), f"fontlist/' \
        matplotlib/font_manager.py \
 && python3 -m py_compile matplotlib/font_manager.py cee_figures.py \
 && python3 -c 'import matplotlib.font_manager' \
 && chmod a+r /usr/share/matplotlib/mpl-data/fontlist-*.json \
 && echo 'backend: module://cee_figures' >>/etc/matplotlibrc \
 && rm -rf /root/.cache /root/.config
ENV OMP_NUM_THREADS=1

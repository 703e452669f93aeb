FROM cee-conda-julia:latest

FROM cee-conda-dart:latest

# BASE is any glibc Linux with micromamba on its PATH.
ARG BASE=mambaorg/micromamba:debian12-slim

FROM ${BASE} AS build
USER root
# For a mirror or a proxy with a certificate of its own.
ARG SSL_CERT_FILE
# R's folder cannot be moved, so it is built where it will run.
ENV RPARITY_HOME=/opt/rparity/home PATH=/opt/rparity/python/bin:$PATH
WORKDIR /source
COPY environment.yml ./
RUN sed '/# Tests/,$d' environment.yml > image.yml \
    && micromamba env create --quiet --yes --prefix /opt/rparity/python --file image.yml
COPY pyproject.toml README.md ./
COPY src src
COPY r_scripts r_scripts
COPY reference_outputs reference_outputs
RUN python -m pip install --quiet --no-build-isolation --no-deps . \
    && rparity setup \
    && rparity doctor
# A list from `rparity install --save r-packages.txt`, if there is one beside this file.
COPY README.md r-packages.tx[t] ./
RUN if [ -f r-packages.txt ]; then rparity install --file r-packages.txt \
    && rm -r /opt/rparity/home/*.added/archives; fi
# What only compilers, help browsers and the libraries' own tests read.
RUN cd /opt/rparity \
    && for prefix in python home/r-*/lib/..; do (cd "$prefix" && rm -rf include conda-meta \
        share/doc share/man share/locale share/gir-1.0 share/terminfo lib/terminfo \
        lib/python3*/idlelib lib/python3*/ensurepip lib/R/doc/manual); done \
    && find home/r-*/lib/R/library -mindepth 2 -maxdepth 2 -type d \
        -regex '.*/\(doc\|help\|html\|include\|examples\|tests\|tinytest\)' -exec rm -r {} + \
    && find python/lib -path '*/site-packages/*' -type d -name tests -prune -exec rm -r {} + \
    && rm -rf python/lib/python3*/site-packages/pyarrow/include \
    && find . -name '*.a' -delete \
    && mkdir --mode=1777 home/data

FROM ${BASE}
USER root
RUN useradd --uid 1000 --non-unique --create-home analyst && install -d -o analyst /work
COPY --from=build /opt/rparity /opt/rparity
ENV RPARITY_HOME=/opt/rparity/home PATH=/opt/rparity/python/bin:$PATH MPLCONFIGDIR=/tmp/matplotlib
USER 1000
WORKDIR /work
ENTRYPOINT ["rparity"]
CMD ["--help"]

# UNTRIED: this file has never been built. docs/reference/hosting.md has the commands.
FROM python:3.11-slim

COPY . /tmp/source
RUN pip install --no-cache-dir /tmp/source \
    && rm -r /tmp/source \
    && useradd --create-home --uid 1000 morphoscope \
    && install -d -o morphoscope /var/lib/morphoscope/cache /var/lib/morphoscope/data /var/lib/morphoscope/scenes

USER morphoscope
ENV MORPHOSCOPE_CACHE=/var/lib/morphoscope/cache \
    MORPHOSCOPE_DATA=/var/lib/morphoscope/data \
    MORPHOSCOPE_SCENES=/var/lib/morphoscope/scenes

# A new named volume starts with what this leaves in the cache folder.
RUN morphoscope prepare
VOLUME ["/var/lib/morphoscope/cache", "/var/lib/morphoscope/data", "/var/lib/morphoscope/scenes"]

EXPOSE 8501
ENTRYPOINT ["morphoscope", "--host", "0.0.0.0", "--port", "8501", "--no-browser"]

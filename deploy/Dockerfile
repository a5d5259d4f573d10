FROM python:3.13-slim

COPY pyproject.toml constraints.txt README.md /source/
COPY crawler /source/crawler
COPY workers /source/workers
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[all]" \
    && rm -r /source \
    && useradd --uid 10001 --create-home tiptoe \
    && install -d -o tiptoe -g tiptoe /data

USER 10001
WORKDIR /home/tiptoe
CMD ["crawler", "worker"]

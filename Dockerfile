FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/mctree \
    && /opt/mctree/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home mctree \
    && install --directory --owner mctree /data /cache
COPY --from=build /opt/mctree /opt/mctree
ENV PATH=/opt/mctree/bin:$PATH MCTREE_DATA_DIR=/data NUMBA_CACHE_DIR=/cache
USER 10001
WORKDIR /home/mctree
EXPOSE 8000
ENTRYPOINT ["mctree"]
CMD ["serve", "--host", "0.0.0.0"]

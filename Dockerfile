FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/mctree \
    && /opt/mctree/bin/pip install --no-cache-dir --constraint constraints.txt ".[onnx]"

FROM python:3.11-slim
COPY --from=build /opt/mctree /opt/mctree
RUN useradd --uid 10001 --create-home mctree \
    && install --directory --owner mctree /data /opt/mctree/cache
# The learner is compiled for no particular processor, so that the image starts at once on any.
ENV PATH=/opt/mctree/bin:$PATH MCTREE_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/opt/mctree/cache NUMBA_CPU_NAME=generic
USER 10001
WORKDIR /home/mctree
RUN python -m mctree.learner
EXPOSE 8000
ENTRYPOINT ["mctree"]
CMD ["serve", "--host", "0.0.0.0"]

FROM python:3.12-slim
RUN pip install --no-cache-dir uv
COPY . /src
RUN UV_PROJECT_ENVIRONMENT=/opt/nestflow uv sync --project /src --frozen --no-dev --no-editable --no-cache --compile-bytecode \
    && useradd --create-home --home-dir /var/lib/nestflow nestflow
USER nestflow
WORKDIR /var/lib/nestflow
ENV PATH=/opt/nestflow/bin:$PATH NESTFLOW_HOME=/var/lib/nestflow
ENTRYPOINT ["nestflow"]
CMD ["up", "--host", "0.0.0.0"]

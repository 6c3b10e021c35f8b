# The builder needs Go, make and a C++ toolchain. The base needs only CA certificates: both programs are static.
ARG BUILDER_IMAGE=golang:1.26.8-bookworm
ARG BASE_IMAGE=gcr.io/distroless/static-debian12:nonroot

FROM ${BUILDER_IMAGE} AS builder
WORKDIR /src
COPY go.mod go.sum ./
COPY internal/data/iceberg/nosubstrait/go.mod internal/data/iceberg/nosubstrait/
COPY internal/worker/publish/noawsconfig/go.mod internal/worker/publish/noawsconfig/
RUN go mod download
COPY . .
ARG VERSION=v0.0.0-dev
RUN make VERSION="${VERSION}" bin/manager bin/static/worker

FROM ${BASE_IMAGE}
COPY --from=builder /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=builder /src/bin/manager /src/bin/static/worker /
USER 65532:65532
ENTRYPOINT ["/manager"]

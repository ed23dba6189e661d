FROM golang:1.27-bookworm AS build
# npm fetches ONNX Runtime on both amd64 and arm64. Berth checks it against a pinned hash.
RUN apt-get update && apt-get install -y --no-install-recommends npm
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags=-s -o /out/berth ./cmd/berth
RUN cp "$(/out/berth runtime)" /out/libonnxruntime.so.1

# This base has the C and C++ libraries that ONNX Runtime needs, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/berth /usr/local/bin/berth
COPY --from=build /out/libonnxruntime.so.1 /usr/local/lib/libonnxruntime.so.1
# A container listens beyond loopback, so it needs BERTH_TOKEN, client certificates or BERTH_ALLOW_UNAUTHENTICATED.
ENV BERTH_ONNXRUNTIME=/usr/local/lib/libonnxruntime.so.1 BERTH_OFFLINE=true BERTH_LISTEN=0.0.0.0:8080
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["berth"]
CMD ["serve"]

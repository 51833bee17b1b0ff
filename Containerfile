FROM debian:12 AS build
WORKDIR /src

# Apart from the sources, so that a change to them does not install the packages again.
COPY scripts/install-packages scripts/
RUN scripts/install-packages build image

COPY . .
RUN make && packaging/image-root build /image

FROM scratch
COPY --from=build /image/ /
LABEL org.opencontainers.image.title="Stowage" \
      org.opencontainers.image.description="Placement engine and autoscaler for Kubernetes" \
      org.opencontainers.image.licenses="Apache-2.0"
ENV PATH=/usr/bin
# By number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/usr/bin/stowage"]
CMD ["--help"]

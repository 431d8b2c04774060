# A probe image with nixlbench, which has no official image.
#
# NOT YET BUILT: no one has run this file. If it fails, benchmark/nixlbench/contrib/build.sh in NIXL's repository
# builds a larger image that serves as well.
#
#   docker buildx build --platform linux/amd64 --push -f docker/nixlbench.Dockerfile \
#     -t REGION-docker.pkg.dev/PROJECT/REPOSITORY/nixlbench:1.4.1 docker
#
# Use linux/arm64 for A4X and A4X Max. Then set llmd-gke:images.nixlbench to that name.
ARG CUDA=12.9.1

FROM docker.io/nvidia/cuda:${CUDA}-devel-ubuntu24.04 AS build
ARG UCX=v1.21.0
ARG NIXL=v1.4.1
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      autoconf automake ca-certificates cmake git libaio-dev libasio-dev libgflags-dev libibverbs-dev libnuma-dev \
      librdmacm-dev libtomlplusplus-dev libtool liburing-dev make meson ninja-build pkg-config pybind11-dev python3-dev

WORKDIR /src/ucx
RUN git clone --depth 1 --recurse-submodules --branch "$UCX" https://github.com/openucx/ucx.git . \
    && ./autogen.sh \
    && ./contrib/configure-release-mt --prefix=/opt/ucx --with-cuda=/usr/local/cuda --with-verbs --without-go \
    && make -j"$(nproc)" install

ENV PKG_CONFIG_PATH=/opt/ucx/lib/pkgconfig LIBRARY_PATH=/usr/local/cuda/lib64/stubs
WORKDIR /src/nixl
RUN git clone --depth 1 --branch "$NIXL" https://github.com/ai-dynamo/nixl.git . \
    && meson setup build --buildtype=release --prefix=/opt/nixl -Ducx_path=/opt/ucx -Denable_plugins=UCX \
    && ninja -C build install
WORKDIR /src/nixl/benchmark/nixlbench
RUN meson setup build --buildtype=release --prefix=/opt/nixl -Dnixl_path=/opt/nixl && ninja -C build install

FROM docker.io/nvidia/cuda:${CUDA}-runtime-ubuntu24.04
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ibverbs-providers ibverbs-utils libaio1t64 libgflags2.2 libgomp1 libnuma1 librdmacm1t64 libtomlplusplus3t64 liburing2 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/ucx /opt/ucx
COPY --from=build /opt/nixl /opt/nixl
# Through the loader's cache, since probe pods set LD_LIBRARY_PATH to the host's driver.
RUN printf '%s\n' /opt/ucx/lib "/opt/nixl/lib/$(uname -m)-linux-gnu" > /etc/ld.so.conf.d/nixl.conf && ldconfig
ENV PATH=/opt/nixl/bin:/opt/ucx/bin:$PATH

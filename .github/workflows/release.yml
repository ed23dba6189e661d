# A tag such as v0.3.0 publishes the binaries, the image and the chart.
name: release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
permissions: {contents: read}
env:
  REGISTRY: ${{ vars.REGISTRY || 'ghcr.io' }}

jobs:
  # Berth needs cgo, so each platform builds its own binary.
  binaries:
    strategy:
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - run: go test ./...
      - name: Build
        run: |
          mkdir -p runs/dist
          go build -trimpath -ldflags=-s -o berth ./cmd/berth
          tar -czf "runs/dist/berth-$GITHUB_REF_NAME-$(go env GOOS)-$(go env GOARCH).tar.gz" berth LICENSE README.md
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: runs/dist/*

  images:
    needs: binaries
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, architecture: amd64}
          - {runner: ubuntu-24.04-arm, architecture: arm64}
    runs-on: ${{ matrix.runner }}
    permissions: {contents: read, packages: write}
    steps:
      - uses: actions/checkout@v5
      - name: Build, try and push
        env:
          TOKEN: ${{ secrets.GITHUB_TOKEN }}
          ARCHITECTURE: ${{ matrix.architecture }}
        run: |
          image="$REGISTRY/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME-$ARCHITECTURE"
          docker build -t "$image" .
          docker run --rm -i "$image" place - <examples/pack.json | grep -q onnx
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$image"

  publish:
    needs: images
    runs-on: ubuntu-24.04
    permissions: {contents: write, packages: write}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with: {path: runs/dist, merge-multiple: true}
      - name: Publish
        env:
          GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          repository="$REGISTRY/${GITHUB_REPOSITORY,,}"
          image="$repository:$GITHUB_REF_NAME"
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          sed -i "s|^image: .*|image: $image|" deploy/helm/berth/values.yaml
          helm package deploy/helm/berth --version "${GITHUB_REF_NAME#v}" --app-version "$GITHUB_REF_NAME" -d runs/dist
          helm push runs/dist/berth-*.tgz "oci://$repository/charts"
          (cd runs/dist && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" runs/dist/* runs/SHA256SUMS --notes-file CHANGELOG.md

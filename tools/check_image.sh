#!/usr/bin/env bash
# Builds the image with buildah, where there is no Docker engine, and checks it with no network.
# Needs root, buildah, debootstrap, iproute2, micromamba, and RPARITY_DATA with the texts' data.
set -euo pipefail
cd "$(dirname "$0")/.."
data=$(realpath "${RPARITY_DATA:?name the folder that holds cafe.csv and managers.csv}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export BUILDAH_ISOLATION=chroot
buildah=(buildah --storage-driver vfs --root "$scratch/store" --runroot "$scratch/run")

debootstrap --variant=minbase bookworm "$scratch/debian" ${DEBIAN_MIRROR:-} > /dev/null
rm -rf "$scratch"/debian/{var/cache/apt/archives/*.deb,var/lib/apt/lists/*,usr/share/{doc,locale,man}}
install "$(command -v micromamba)" "$scratch/debian/usr/local/bin/"
base=$("${buildah[@]}" from scratch)
"${buildah[@]}" add --quiet "$base" "$scratch/debian" /
"${buildah[@]}" config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin "$base"
"${buildah[@]}" commit --quiet --rm "$base" localhost/base

# The machine's certificates, for a mirror or a proxy, are lent to the build and not kept.
bundle=/etc/ssl/certs/ca-certificates.crt
"${buildah[@]}" bud --pull-never --build-arg BASE=localhost/base --build-arg SSL_CERT_FILE="$bundle" \
  --volume "${SSL_CERT_FILE:-$bundle}:$bundle:ro" --tag localhost/rparity .

image=$("${buildah[@]}" from --pull-never localhost/rparity)
megabytes=$(du --summarize --block-size=1MB "$("${buildah[@]}" mount "$image")" | cut -f1)
echo "The image holds $megabytes MB."
test "$("${buildah[@]}" inspect --format '{{.OCIv1.Config.Entrypoint}}' "$image")" = "[rparity]"

install -d -o 1000 "$scratch/work"
cp examples/birthwt.yaml "$scratch/work"
offline() {
  unshare --net sh -c 'ip link set lo up && exec "$@"' - "${buildah[@]}" run \
    --volume "$scratch/work:/work" --volume "$data:/data:ro" --env RPARITY_DATA=/data "$image" -- "$@"
}
test "$(offline id -u)" = 1000
offline rparity run birthwt.yaml --out results
test -s "$scratch/work/results/report.html"
offline rparity verify "$@"

cat > "$scratch/work/groups.yaml" <<'REQUEST'
version: 1
data: {dataset: "MASS::birthwt"}
steps:
  lines: {call: lm, formula: bwt ~ lwt, by: race}
REQUEST
offline sh -ec '
  dask scheduler --host 127.0.0.1 --no-dashboard > scheduler.log 2>&1 & scheduler=$!
  dask worker tcp://127.0.0.1:8786 --host 127.0.0.1 --no-dashboard --no-nanny > worker.log 2>&1 &
  trap "kill $! $scheduler" EXIT
  rparity run groups.yaml --out remote --scheduler tcp://127.0.0.1:8786
  rparity run groups.yaml --out local
  cmp remote/lines.csv local/lines.csv'
test "$megabytes" -lt 1500
echo "The image passed."

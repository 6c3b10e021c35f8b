#!/usr/bin/env bash
# Installs the Debian packages that `make interop` needs, where their programs are missing.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

missing=()
for program in buildah lua5.1 microsocks pgbouncer squid vsftpd; do
  command -v "$program" >/dev/null || missing+=("$program")
done

if ((${#missing[@]})); then
  # Debian would start each server as a service, on every address, now and at each boot. The tests start their own.
  if [[ ! -e /usr/sbin/policy-rc.d ]]; then
    trap 'rm -f /usr/sbin/policy-rc.d' EXIT
    printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
    chmod +x /usr/sbin/policy-rc.d
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
  for service in "${missing[@]}"; do
    if [[ -x /etc/init.d/$service ]]; then update-rc.d "$service" disable; fi
  done
fi

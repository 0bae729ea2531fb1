#!/usr/bin/env bash
# Copies the licence texts of what is passed on, to OUT/PACKAGE/, and lists them in OUT/PACKAGES.
# Usage: copy_licences.sh OUT PATH...
# A PATH is a library or another file that is carried, or a folder of sources that are compiled in.
set -euo pipefail
shopt -s nullglob nocaseglob
out=$1
mkdir -p "$out"

# These are compiled into kernelgate's programs, so no library leads to them. They are looked for
# wherever a library came from.
conda_headers=(cli11 libboost-headers msgpack-cxx rapidjson)
debian_headers=(libcli11-dev libboost-dev libmsgpack-cxx-dev rapidjson-dev)

missing() { echo "kernelgate: no licence text was found for $1; add it before you pass this on" >&2; }

# take PACKAGE DESCRIPTION TEXT...
take() {
  [[ ! -e $out/$1 ]] || return 0
  echo "$1 $2" >>"$out/PACKAGES"
  (($# > 2)) || { missing "$1" && return; }
  mkdir "$out/$1"
  cp -RL "${@:3}" "$out/$1"
}

field() { sed -n "/^ *\"$1\": /{s/^[^:]*: \"\(.*\)\",\?\$/\1/p;q}" "$record"; }

take_conda() {
  local record=$1 name about texts
  name=$(basename "$record")
  name=${name%-*-*}
  about="$(field version): $(field license)"
  case $name in
    # SQLite is in the public domain, so its package has no licence text.
    libsqlite) echo "$name $about" >>"$out/PACKAGES" && return ;;
    libgcc | libstdcxx | libgomp) texts=${record%/*/*}/share/licenses/libstdc++ ;;
    *) texts=$(field extracted_package_dir)/info/licenses ;;
  esac
  take "$name" "$about" "$texts"/*
}

take_debian() {
  local version
  version=$(dpkg-query --show --showformat='${Version}' "$1" 2>/dev/null) && [[ -n $version ]] || return 0
  take "${1%:*}" "$version" "/usr/share/doc/${1%:*}"/copyrigh[t]
  # Its file only refers to the texts of the common licences.
  take common-licenses "of Debian" /usr/share/common-licenses/*
}

# Fails if the folder has no licence.
take_folder() {
  local texts=("$1"/{LICEN[CS]E,COPYING,NOTICE,EULA}*)
  ((${#texts[@]} > 0)) && take "$(basename "$1")" "from its own folder" "${texts[@]}"
}

take_other_file() {
  local owner texts folder=$1
  # Debian may list a file under /lib, which is now a link to /usr/lib.
  if owner=$(dpkg-query --search "$1" "${1#/usr}" 2>/dev/null | grep -m 1 -v '^diversion' || :) && [[ -n $owner ]]; then
    take_debian "${owner%%[:,] *}"
    [[ $1 != */libprotobuf* ]] || for owner in "${debian_headers[@]}"; do take_debian "$owner"; done
  elif owner=$(rpm --query --file --queryformat '%{NAME}' "$1" 2>/dev/null); then
    mapfile -t texts < <(rpm --query --licensefiles "$owner" | grep '^/')
    take "$owner" "$(rpm --query --queryformat '%{VERSION}: %{LICENSE}' "$owner")" "${texts[@]}"
  else
    # A toolkit keeps its licence at its root, as does a project.
    for _ in 1 2 3 4; do
      folder=$(dirname "$folder")
      if [[ $folder != / ]] && take_folder "$folder"; then return; fi
    done
    missing "$1"
  fi
}

declare -A conda_files=() installs=()
for path in "${@:2}"; do
  if [[ -d $path ]]; then
    take_folder "$path" || :
    continue
  fi
  path=$(readlink -f "$path")
  # What Bazel made is the project's own, or comes from one of the folders.
  [[ $path != */bazel-out/* ]] || continue
  prefix=$path
  while prefix=${prefix%/*} && [[ -n $prefix && ! -d $prefix/conda-meta ]]; do :; done
  if [[ $path =~ ^(.*)/(lib|share)/kernelgate/ && -d ${BASH_REMATCH[1]}/share/doc/kernelgate/third_party ]]; then
    installs[${BASH_REMATCH[1]}/share/doc/kernelgate/third_party]=
  elif [[ -n $prefix ]]; then
    conda_files[$prefix]+="\"${path#"$prefix"/}\""$'\n'
  else
    take_other_file "$path"
  fi
done

for prefix in "${!conda_files[@]}"; do
  files=${conda_files[$prefix]%$'\n'}
  # Each line is a package's record, and one of the files that it lists.
  owners=$(grep -HoF "$files" "$prefix"/conda-meta/*.json || :)
  mapfile -t records < <(sed -n 's/:"[^"]*"$//p' <<<"$owners" | sort -u)
  # An environment that only has the file in one of its folders gave the program no headers.
  if ((${#records[@]} > 0)); then
    for name in "${conda_headers[@]}"; do records+=("$prefix/conda-meta/$name"-[0-9]*.json); done
  fi
  for record in "${records[@]}"; do take_conda "$record"; done
  while read -r file; do
    [[ $owners == *":$file"* ]] || take_other_file "$prefix/${file//\"/}"
  done <<<"$files"
done

for folder in "${!installs[@]}"; do
  for texts in "$folder"/*/; do cp -RL "${texts%/}" "$out"; done
  cat "$folder/PACKAGES" >>"$out/PACKAGES"
done
touch "$out/PACKAGES"
sort -u -o "$out/PACKAGES" "$out/PACKAGES"
chmod -R u+w "$out"

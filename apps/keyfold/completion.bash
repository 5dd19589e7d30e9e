# shellcheck shell=bash
# Completion for keyfold. Where it offers nothing, bash completes file names.

_keyfold() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]}
  local choices='' prefix=''
  local writing='-h --help --force --one-writer --quiet'
  local job="$writing --values --op --axis --nan --weights --reproducible --raw -o --output
    --timings --memory --spill-dir --threads --runs --bins --edges --drop-key --offsets --starts
    --ends --lengths --ragged --global-offsets --where --format"
  local integers='int8 int16 int32 int64 uint8 uint16 uint32 uint64'

  # bash makes three words of --flag=value.
  if [[ $word == = ]]; then
    word=
  elif [[ $before == = ]]; then
    before=${COMP_WORDS[COMP_CWORD - 2]}
  fi

  case "$command $before $word" in
    -*) choices='-h --help --version' ;;
    'reduce --op '*) choices='sum product min max argmin argmax all any nonzero count mean var std
      first last median q0.9 nunique top3 argtop3 bottom3 argbottom3 cov corr' ;;
    'scan --op '*) choices='sum product min max count' ;;
    *' --format '*) choices='hdf5 netcdf csv' ;;
    *' --nan '*) choices='propagate skip' ;;
    'generate --keys '*) choices='runs sorted uniform zipf distinct equal' ;;
    'generate --key-type '*) choices=$integers ;;
    'generate --value-type '*) choices="$integers float16 float32 float64" ;;
    'reduce '*' -'*) choices="$job --by --dense --grid --ddof --periodic --with" ;;
    'scan '*' -'*) choices="$job --exclusive" ;;
    'inspect '*' -'*) choices='-h --help' ;;
    'generate '*' -'*) choices="$writing --rows --columns --keys --run-length --groups --exponent
      --sparse --key-type --value-type --seed" ;;
    *) ((COMP_CWORD > 1)) || choices='reduce scan inspect generate' ;;
  esac

  [[ $before == --op && $word == *,* ]] && prefix=${word%,*},
  mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$choices" -- "${word#"$prefix"}")
}

complete -o default -F _keyfold keyfold

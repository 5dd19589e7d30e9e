// Has the C interface treat the host's arrays as it does on a GPU, from before main().

namespace keyfold::c {
extern bool stages_host_arrays;
[[maybe_unused]] const bool is_staged = stages_host_arrays = true;
} // namespace keyfold::c

@group(0) @binding(0) var<storage> given: array<i32>;
@group(0) @binding(1) var<storage, read_write> doubled: array<i32>;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if id.x < arrayLength(&given) { doubled[id.x] = 2 * given[id.x]; }
}

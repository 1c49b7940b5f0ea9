@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var result: texture_storage_2d<rgba8unorm, write>;
@group(1) @binding(0) var interpolation: sampler;

@compute @workgroup_size(8, 8)
fn mirror(@builtin(global_invocation_id) id: vec3u) {
  let size = textureDimensions(result);
  if all(id.xy < size) {
    textureStore(result, id.xy, textureLoad(source, vec2u(size.x - 1 - id.x, id.y), 0));
  }
}

@compute @workgroup_size(8, 8)
fn resize(@builtin(global_invocation_id) id: vec3u) {
  let size = textureDimensions(result);
  if all(id.xy < size) {
    let centre = (vec2f(id.xy) + 0.5) / vec2f(size);
    textureStore(result, id.xy, textureSampleLevel(source, interpolation, centre, 0));
  }
}

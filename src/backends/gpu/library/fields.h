// Converts the fields of each record into a slab, a thread to a record. It agrees with `csv::convert_cell`, and flags
// whatever it cannot convert for the host's slow path.

GX_FN bool gx_is_utf8(struct GxText text) {
  for (u32 at = 0; at < text.n;) {
    const u32 start = at;
    const u32 lead = text.p[at];
    const u32 code = gx_next_code(text, &at);
    if (lead < 0x80) continue;
    const u32 size = lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4);
    const bool is_scalar = code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
    if (lead < 0xC2 || lead > 0xF4 || at - start != size || gx_code_size(code) != size || !is_scalar) return false;
  }
  return true;
}

GX_FN bool gx_is_null_cell(GX_GLOBAL const u8* tables, GX_GLOBAL const u64* read, struct GxText bare, bool is_text) {
  if (read[GX_READ_HAS_OWN_NULLS] == 0) return !is_text && gx_spells_null(bare);
  for (u64 i = 0; i < read[GX_READ_NULL_COUNT]; ++i) {
    if (gx_text_equal(bare, gx_text_at(tables, read[GX_READ_WORDS + i]))) return true;
  }
  return false;
}

// In place: the host still has the record as it was.
GX_FN u32 gx_undouble_quotes(GX_GLOBAL u8* bytes, u32 size, u8 quote) {
  u32 kept = 0;
  for (u32 at = 0; at < size; ++at) {
    const u8 byte = bytes[at];
    bytes[kept++] = byte;
    if (byte == quote) ++at;
  }
  return kept;
}

// `plan` is the slab column for the cell's validity, its decimal point, its order of dates, its strictness
// and its type, in 32, 8, 4, 4 and 16 bits.
GX_FN bool gx_convert_cell(GX_GLOBAL u8* work, GX_GLOBAL const u8* tables, GX_GLOBAL const u64* read, u64 plan,
                           u32 start, u32 end, bool check_utf8, GX_GLOBAL u64* row, u64 stride) {
  const u32 type = (u32)plan & 0xFFFF;
  const u32 strictness = (u32)plan >> 16 & 15;
  const u8 point = (u8)(plan >> 24);
  const u8 quote = (u8)read[GX_READ_QUOTE];
  const u32 quotes = start < end && work[start] == quote ? 1 : 0;
  const bool is_text = type == GX_CELL_TEXT;
  const struct GxText content = gx_text(work + start + quotes, end - start - 2 * quotes);
  const struct GxText bare = is_text ? content : gx_strip_blanks(content);
  const bool is_null = bare.n == 0 ? !is_text || quotes == 0 : gx_is_null_cell(tables, read, bare, is_text);

  u64 word = 0;
  bool fits = true;
  if (is_null) {
  } else if (is_text) {
    fits = !check_utf8 || gx_is_utf8(bare);
    word = gx_text_ref(start + quotes, quotes != 0 ? gx_undouble_quotes(work + start + 1, bare.n, quote) : bare.n);
  } else if (type == GX_CELL_F32 || type == GX_CELL_F64) {
    fits = gx_parse_f64(bare, strictness, point, GX_CONST_WORDS(tables, read[GX_READ_POWERS]), &word) &&
           (type == GX_CELL_F64 || gx_narrow_to_f32(&word));
  } else {
    i64 value = 0;
    // With decimal commas, `1.000` is a thousand.
    fits = gx_parse_exact(bare, type, point != '.' && strictness == GX_DECLARED ? GX_RELIED_ON : strictness, &value);
    if (!fits && type >= GX_CELL_TIME && type <= GX_CELL_ZONED)
      fits = gx_parse_local(bare, type, (u32)plan >> 20 & 15, strictness, &value);
    word = (u64)value;
  }
  row[(plan >> 32) * stride] = is_null ? 0 : 1;
  row[((plan >> 32) + 1) * stride] = word;
  return fits;
}

// `flagged` is a count, then the row and offset of each record that the host must decide. Those rows start out dead.
GX_KERNEL parse_records(GX_GLOBAL u8* work, GX_GLOBAL const u8* tables, u64 read_at, u64 ends_at, u64 rows,
                        u64 first_origin, u64 check_utf8, u64 slab_at, u64 stride, u64 flagged_at) {
  const u32 record = gx_thread();
  if (record >= rows) return;
  GX_GLOBAL const u64* read = GX_CONST_WORDS(tables, read_at);
  GX_GLOBAL const u64* plans = read + GX_READ_WORDS + read[GX_READ_NULL_COUNT];
  GX_GLOBAL const u32* ends = (GX_GLOBAL const u32*)(work + ends_at);
  GX_GLOBAL u64* row = GX_WORDS(work, slab_at) + record;
  const u8 delimiter = (u8)read[GX_READ_DELIMITER];
  const u8 quote = (u8)read[GX_READ_QUOTE];
  const u32 fields = (u32)read[GX_READ_FIELDS];
  const u32 start = record == 0 ? 0 : ends[record - 1];
  u32 end = ends[record] - 1;
  if (end > start && work[end - 1] == '\r') --end;

  // A row of delimiters alone is for the host to skip.
  bool fits = read[GX_READ_MAY_FIT] != 0 && (fields == 1 || end - start >= fields);
  const u32 named_fields = (u32)read[GX_READ_NAMED_FIELDS];
  u32 at = start;
  // All threads are at the same field together, and so convert the same type.
  for (u32 field = 0; field < fields && fits; ++field, ++at) {
    const u32 cell = at;
    for (bool is_quoted = false; at < end; ++at) {
      const u8 byte = work[at];
      if (byte == delimiter && !is_quoted) break;
      is_quoted = is_quoted != (byte == quote);
    }
    fits = (at == end) == (field + 1 == fields) && (field < named_fields || at == cell) &&
           (plans[field] == 0 ||
            gx_convert_cell(work, tables, read, plans[field], cell, at, check_utf8 != 0, row, stride));
  }
  for (u32 i = 0; i < read[GX_READ_CONSTANT_COUNT]; ++i) {
    GX_GLOBAL const u64* given = plans + fields + 3 * i;
    row[given[0] * stride] = given[1];
    row[(given[0] + 1) * stride] = given[2];
  }
  row[GX_SLAB_COUNT] = fits ? 1 : 0;
  row[read[GX_READ_ORIGIN_COLUMN] * stride] = 1;
  row[(read[GX_READ_ORIGIN_COLUMN] + 1) * stride] = first_origin + start;
  if (fits) return;
  GX_GLOBAL u64* flagged = GX_WORDS(work, flagged_at);
  flagged[1 + gx_atomic_add64(flagged, 1)] = (u64)record << 32 | start;
}

// Each patch is a row's number, then its word in each of the slab's first `columns`.
GX_KERNEL patch_rows(GX_GLOBAL u8* work, u64 patches_at, u64 patches, u64 columns, u64 slab_at, u64 stride) {
  if (gx_thread() >= patches) return;
  GX_GLOBAL const u64* patch = GX_WORDS(work, patches_at) + gx_thread() * (1 + columns);
  for (u64 column = 0; column < columns; ++column)
    GX_WORDS(work, slab_at)[column * stride + patch[0]] = patch[1 + column];
}

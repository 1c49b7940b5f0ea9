// Numbers that the host and the kernels agree on. The host includes this file too.

// The first parameter words.
#define GX_PARAMETER_TABLES_SIZE 0
#define GX_PARAMETER_CASES 1
#define GX_PARAMETER_CASE_COUNT 2
#define GX_FIXED_PARAMETERS 3

// The first counters of a launch.
#define GX_COUNTER_HEAP 0
#define GX_COUNTER_FAULTS 1
#define GX_FIXED_COUNTERS 2

// A bad row is its fault site, its origin and two values to show.
#define GX_FAULT_WORDS 4

// Rows pass between kernels in a slab: columns of one word a row, `stride` words apart. The first says how many times
// each row counts: 0 if it is dead. Where rows leave a generated kernel, the next three are filled by the scan.
#define GX_SLAB_COUNT 0
#define GX_SLAB_ROWS_BEFORE 1
#define GX_SLAB_BYTES_BEFORE 2
#define GX_SLAB_GROUP_SUMS 3
#define GX_SLAB_VALUES 4

// A slab's description is its number of values, then the bytes that each takes on the host, or this for text.
#define GX_SLAB_TEXT 0

// A reference with the top bit set points into `tables`, and otherwise into `work`.
#define GX_IN_TABLES ((u64)1 << 63)

// The bytes that one thread searches for line ends.
#define GX_TILE_BYTES 64

// The description of a file. The references of its null spellings follow, then a word for each field, then a slab
// column, a validity and a value for each column that it lacks.
#define GX_READ_DELIMITER 0
#define GX_READ_QUOTE 1
#define GX_READ_NEWLINE 2
#define GX_READ_FIELDS 3
#define GX_READ_ORIGIN_COLUMN 4
#define GX_READ_POWERS 5
#define GX_READ_HAS_OWN_NULLS 6
#define GX_READ_NULL_COUNT 7
#define GX_READ_NAMED_FIELDS 8
#define GX_READ_CONSTANT_COUNT 9
// 0 if a constant is not of its type, which makes every row bad.
#define GX_READ_MAY_FIT 10
#define GX_READ_WORDS 11

// The description of a lookup table.
#define GX_LOOKUP_SLOTS 0
#define GX_LOOKUP_SHIFT 1
#define GX_LOOKUP_ENTRIES 2
#define GX_LOOKUP_BYTES 3
#define GX_LOOKUP_ROWS 4

// The description of an aggregate. A kind and an offset for each accumulator follow.
#define GX_GROUP_KEY_WORDS 0
#define GX_GROUP_KEY_TEXTS 1
#define GX_GROUP_STRIDE 2
#define GX_GROUP_ACCUMULATORS 3
#define GX_GROUP_WORDS 4

// The head of a worker's groups. The last three are set by the host, and are offsets but for the shift.
#define GX_GROUPS_ENTRY_COUNT 0
#define GX_GROUPS_BYTES_USED 1
#define GX_GROUPS_SLOT_SHIFT 2
#define GX_GROUPS_ENTRIES 3
#define GX_GROUPS_BYTES 4
#define GX_GROUPS_HEAD_WORDS 8

/* Compares a field with those of its name in each split's own schema. */
#include "index/read/variants.h"

#include "format/container/dynamic_field.h"
#include "index/read/shelf.h"

struct ffs_variants ffs_field_variants(const struct ffs_searcher *searcher, const struct ffs_field *field)
{
	struct ffs_variants variants = { field };
	for (size_t i = 0; searcher->commit->splits.splits.len && i < searcher->count; i++) {
		const struct ffs_schema *schema = ffs_schema_brought_by(searcher, i);
		if (!schema)
			continue;
		const struct ffs_field *own = ffs_schema_find(schema, ffs_bytes_of(field->name));
		variants.unmapped |= !own && ffs_dynamic_field(schema);
		if (!own)
			continue;
		variants.newest = own;
		variants.differ |= !ffs_fields_equal(own, field);
		variants.values_differ |=
			own->type != field->type || own->stored != field->stored || own->fast != field->fast;
		variants.terms_differ |= own->indexed != field->indexed;
	}
	return variants;
}

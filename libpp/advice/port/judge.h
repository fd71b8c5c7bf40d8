/* Decides which places in a tree a port concerns. */
#ifndef LIBPP_ADVICE_PORT_JUDGE_H
#define LIBPP_ADVICE_PORT_JUDGE_H

#include "libpp/advice/port/tree.h"

#define PORT_EXAMPLES 3

/* In the order of pp_port_rules[], but for the last. */
enum port_site_kind {
	PORT_SITE_ASSEMBLY_FILE,
	PORT_SITE_INLINE_ASSEMBLY,
	PORT_SITE_INTRINSICS,
	PORT_SITE_CONDITIONAL,
	PORT_SITE_CHAR,
	PORT_SITE_PAGE,
	PORT_SITE_CACHE_LINE,
	PORT_SITE_LONG_DOUBLE,
	PORT_SITE_GENERIC_PATH,
};

/* What becomes of the code on the target. */
enum port_fate {
	PORT_FAILS, /* to build */
	PORT_FAILS_IF_ON, /* if a macro that says nothing of architectures is set */
	PORT_TAKES_GENERIC,
	PORT_GOES_WITHOUT,
	PORT_BUILDS_AS_IS,
};

/* One finding to be. */
struct port_site {
	enum port_site_kind kind;
	enum port_fate fate;
	struct port_place place;
	const struct port_function *function; /* may be NULL */
	/* The special branch; or with PORT_FAILS_IF_ON the one that is off. May be NULL. */
	const struct port_branch *branch;
	const struct port_function *twin; /* the special one, if there is no such branch */
	const struct port_name *missing; /* which the target calls but does not get */
	const struct port_mark *first_mark; /* may be NULL */
	size_t mark_count;
	/* The first intrinsics or instructions that have an equivalent. */
	const struct port_name *examples[PORT_EXAMPLES];
	bool is_minor; /* it is listed only if it is hot */
	/* From a profile. */
	double weight;
	double heaviest; /* of one address */
	const struct pp_symbol *symbol;
	struct port_place hottest;
};

struct port_judge {
	struct port_tree *tree;
	unsigned int from; /* the builds whose special code is looked for */
	const struct port_cpu *to; /* the target; after a port, the profile's architecture */
	VEC(struct port_site *) sites;
	struct port_site served; /* a verdict: @to has code of its own for the place */
	unsigned int depth;
};

/* A site, the judge's "served", or NULL if the place depends on no architecture. @is_innermost
 * says that the line itself was running, and not something that it calls.
 */
typedef struct port_site *port_verdict_fn(struct port_judge *judge, struct port_place place,
					  bool is_innermost);

/* judge.c */

struct port_site *port_site_add(struct port_judge *judge, enum port_site_kind kind,
				struct port_place place);
/* Keeps an intrinsic or instruction, if it has an equivalent and there is room. */
void port_site_add_example(const struct port_judge *judge, struct port_site *site,
			   const struct port_name *name);
/* Sets each file's served_apart, and adds to the twins what their contents show. */
void port_judge_prepare(struct port_judge *judge);
/* Whether the target has a special branch in the conditional, or near it for the same job. */
bool port_conditional_is_served(const struct port_judge *judge, const struct port_file *file,
				const struct port_branch *branch);
bool port_function_has_twin(const struct port_judge *judge, const struct port_function *function);

/* before.c and after.c. Call the first of each pair once, when every file has been read. */

void port_judge_before(struct port_judge *judge);
port_verdict_fn port_verdict_before;
void port_judge_after(struct port_judge *judge);
port_verdict_fn port_verdict_after;

/* wording.c. These give sentences, which the tree owns. */

const char *port_site_evidence(const struct port_judge *judge, const struct port_site *site);
const char *port_site_remedy(const struct port_judge *judge, const struct port_site *site);

#endif

#include "debug/trace/node_op.h"

#include <string.h>

const tstop_op *tstop_view_op(const Tstop__Node *node) {
    const tstop_op *op;
    tstop_error unknown;
    return tstop_op_find(node->op, &op, &unknown) == TSTOP_OK ? op : NULL;
}

bool tstop_op_is(const Tstop__Node *node, const char *names) {
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        if (strncmp(node->op, names, length) == 0 && !node->op[length]) return true;
    }
    return false;
}

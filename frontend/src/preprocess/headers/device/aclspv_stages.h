// What vertex and fragment entry points need. <aclspv.h> includes it on the device.
#pragma once

#define aclspv_vertex aclspv_execmodel(0)
#define aclspv_fragment aclspv_execmodel(4)
#define aclspv_in(location) aclspv_storage_class(1) aclspv_location(location)
#define aclspv_out(location) aclspv_storage_class(3) aclspv_location(location)
#define aclspv_flat ACLSPV_ANNOTATE(aclspv_flat)
#define aclspv_no_perspective ACLSPV_ANNOTATE(aclspv_no_perspective)
#define aclspv_builtin(number) ACLSPV_ANNOTATE(aclspv_builtin(number))

// Outputs, for pointer parameters.
#define aclspv_position aclspv_storage_class(3) aclspv_builtin(0)
#define aclspv_point_size aclspv_storage_class(3) aclspv_builtin(1)
#define aclspv_clip_distance aclspv_storage_class(3) aclspv_builtin(3)
#define aclspv_frag_depth aclspv_storage_class(3) aclspv_builtin(22)

// Inputs.
#define aclspv_frag_coord aclspv_storage_class(1) aclspv_builtin(15)
#define aclspv_point_coord aclspv_storage_class(1) aclspv_builtin(16)
#define aclspv_front_facing aclspv_storage_class(1) aclspv_builtin(17)
#define aclspv_vertex_index aclspv_storage_class(1) aclspv_builtin(42)
#define aclspv_instance_index aclspv_storage_class(1) aclspv_builtin(43)

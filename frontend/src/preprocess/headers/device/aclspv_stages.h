// What vertex and fragment entry points need. <aclspv.h> includes it on the device.
#pragma once

#define aclspv_vertex aclspv_execmodel(0)
#define aclspv_fragment aclspv_execmodel(4)
#define aclspv_in(location) aclspv_storage_class(1) aclspv_location(location)
#define aclspv_out(location) aclspv_storage_class(3) aclspv_location(location)

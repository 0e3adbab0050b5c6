// SPDX-License-Identifier: GPL-2.0
/* Marks ranges through NVIDIA's own headers, and makes a call in each. */
#include <nvtx3/nvToolsExt.h>

int cuCtxSynchronize(void);

int main(void)
{
	nvtxDomainHandle_t domain = nvtxDomainCreateA("domain");
	nvtxEventAttributes_t attributes = { NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,
					     .messageType = NVTX_MESSAGE_TYPE_REGISTERED };

	attributes.message.registered = nvtxDomainRegisterStringA(domain, "registered");
	nvtxRangePushA("plain");
	cuCtxSynchronize();
	nvtxRangePushW(L"wide");
	nvtxDomainRangePushEx(domain, &attributes);
	cuCtxSynchronize();
	nvtxDomainRangePop(domain);
	nvtxRangePop();
	nvtxRangePop();
	return cuCtxSynchronize();
}

// SPDX-License-Identifier: GPL-2.0
/* Protection domains and XRC domains. */
#include "abi.h"
#include "verbs.h"

int hr_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct hr_call call =
		HR_CALL(to_hr_dev(ibpd->device), HR_VERB_ALLOC_PD);
	struct hr_ids *ids = &call.hdev->verbs->pds;
	struct hr_pd *pd = to_hr_pd(ibpd);
	struct hr_abi_pd_resp resp = {};
	int err;

	err = hr_ids_claim(&call, ids, HR_IDS_ANY_BANK, &pd->pdn);
	if (err)
		return hr_call_end(&call, err);

	resp.pdn = pd->pdn;
	if (udata)
		err = hr_abi_write(udata, &resp, sizeof(resp));
	if (err)
		hr_ids_put(ids, pd->pdn);
	else if (!ibpd->uobject)
		atomic_inc(&call.hdev->verbs->kernel_objects);
	return hr_call_end(&call, err);
}

int hr_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct hr_verbs *verbs = to_hr_dev(ibpd->device)->verbs;

	hr_ids_put(&verbs->pds, to_hr_pd(ibpd)->pdn);
	if (!ibpd->uobject)
		atomic_dec(&verbs->kernel_objects);
	return 0;
}

int hr_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct hr_dev *hdev = to_hr_dev(ibxrcd->device);
	struct hr_call call = HR_CALL(hdev, HR_VERB_ALLOC_XRCD);
	struct hr_xrcd *xrcd = to_hr_xrcd(ibxrcd);
	int err = hr_ids_claim(&call, &hdev->verbs->xrcds, HR_IDS_ANY_BANK,
			       &xrcd->xrcdn);

	xrcd->user = udata;
	if (!err && !xrcd->user)
		atomic_inc(&hdev->verbs->kernel_objects);
	return hr_call_end(&call, err);
}

int hr_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct hr_verbs *verbs = to_hr_dev(ibxrcd->device)->verbs;
	struct hr_xrcd *xrcd = to_hr_xrcd(ibxrcd);

	hr_ids_put(&verbs->xrcds, xrcd->xrcdn);
	if (!xrcd->user)
		atomic_dec(&verbs->kernel_objects);
	return 0;
}
